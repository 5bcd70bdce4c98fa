/**
 * The ND4J backend. This package holds only the classes whose names programs or stored files hold,
 * and their superclasses.
 *
 * <p>The work is done in the packages under {@code internal}, which are not API. Each uses only
 * those before it in the order that {@code PackageOrderTest} lists. A member is often public only
 * so that one of them can reach it.
 */
package dev.jarosite.nd4j;

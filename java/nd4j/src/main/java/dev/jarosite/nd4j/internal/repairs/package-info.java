/** What nd4j-api's own op classes get wrong on every backend, where a backend can mend it. */
package dev.jarosite.nd4j.internal.repairs;

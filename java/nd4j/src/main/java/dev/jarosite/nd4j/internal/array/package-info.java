/**
 * What an array's methods are made of: layouts, views, selections and direct calls of the engine.
 * {@code JarositeArray} and its superclasses belong here, but stored files hold its name.
 */
package dev.jarosite.nd4j.internal.array;

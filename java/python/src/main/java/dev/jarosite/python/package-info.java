/**
 * The Java half of the Python package. It travels only in the wheel, and is not public API.
 *
 * <p>Python calls static methods alone, and none is overloaded. pyjnius guesses among overloads,
 * and keeps the receiver of an instance method in a field that all threads share.
 */
package dev.jarosite.python;

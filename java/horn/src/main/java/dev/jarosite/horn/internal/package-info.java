/** What {@code jarosite-spark} shares with the training job. It is not public API. */
package dev.jarosite.horn.internal;

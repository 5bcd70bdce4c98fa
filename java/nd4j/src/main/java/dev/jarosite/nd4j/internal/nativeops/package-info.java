/** The few calls of libnd4j's C interface that DL4J, Spark and Python bridges make directly. */
package dev.jarosite.nd4j.internal.nativeops;

/**
 * Where elements live: the making of buffers, workspaces, JavaCPP's pointers, and the byte forms of
 * text and streams. {@code JarositeBuffer} belongs here, but stored files hold its name.
 */
package dev.jarosite.nd4j.internal.memory;

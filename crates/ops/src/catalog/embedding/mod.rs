//! The inner loops of DL4J's embeddings of words and of points.

mod tsne;
mod word2vec;

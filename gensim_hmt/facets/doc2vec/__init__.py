"""What users of gensim's Doc2Vec expect: shared tags, `dv`, `wv`, and advice on the rest."""

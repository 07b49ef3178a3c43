"""`arraybench advise` on ten whole programs, against its own check and against a plain run."""

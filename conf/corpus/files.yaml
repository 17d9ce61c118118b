kind: files
path: null # A file, an archive, a folder or a glob.
split: train # Of a folder saved by `datasets`.

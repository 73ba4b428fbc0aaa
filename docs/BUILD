exports_files(["numpy.md"])

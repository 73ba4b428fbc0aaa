exports_files(["waxpby.c"])

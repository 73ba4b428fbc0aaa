exports_files(["python_extension.lds"])

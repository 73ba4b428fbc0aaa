"""Lists, dicts, sets and objects in the memory of compiled code. It is imported when a function needs one."""

"""The program's buffers: which bytes a call names, and whether the program leaves them alone."""

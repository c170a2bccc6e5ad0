"""Reading and porting the C++ and CUDA of an extension, as text."""

"""What is kept of each file once its tree is dropped, and how the files import each other."""

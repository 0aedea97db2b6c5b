"""What the end-to-end tests share: running the program, making traces, and comparing results."""

"""What is copied to a board. It imports nothing else of winoforge.

It needs only Python 3.10, NumPy and Pillow, and whatever the board's own driver needs.
"""

"""The array's instructions, and how a program is put together from them."""

"""`winoforge.numpy`: NumPy's products on the array.

A call goes down through `offloader` (where it runs), `calls` (what NumPy means by it), `floats` and
`limbs` (values of 16 bits), `forms` (one kind of product) and `blocks` (what a run holds).
"""

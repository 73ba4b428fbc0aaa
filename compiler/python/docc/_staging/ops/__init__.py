"""The operations on arrays that every frontend's functions are built from: map, view, reduce, contract.

Operands come with their dtypes already chosen. Promotion and argument conventions belong to the frontends.
"""

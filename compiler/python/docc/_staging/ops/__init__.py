"""The operations on arrays that every frontend's functions are built from: map, view, reduce, contract.

Operands come with their dtypes settled. Promotion and argument conventions belong to the frontends.
"""

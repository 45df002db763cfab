"""The public functions: each reads its arguments, then calls the layers below."""

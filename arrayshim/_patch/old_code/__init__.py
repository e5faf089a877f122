"""Gives old code the libraries of its time, and leaves new code untouched.

Everyone has the same module objects, so ``xp is numpy`` holds. A look-up is answered by who makes it.
"""

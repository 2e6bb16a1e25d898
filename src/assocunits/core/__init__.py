"""Coefficients, their conversions, the mismatch guard and contrasts."""

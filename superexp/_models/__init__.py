"""Trained tokenizers: encoding, saving, loading and export."""

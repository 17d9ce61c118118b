"""What a tokenizer is like, and what it does to text: metrics, audits and plots."""

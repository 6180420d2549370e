"""What users get back: Estimate, Check and Beta, and the verbs that check a result."""

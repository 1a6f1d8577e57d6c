"""The defences against poisoning that robust models are compared with."""

"""Instrumentation: what each region takes, as a trace, a table or a roofline."""

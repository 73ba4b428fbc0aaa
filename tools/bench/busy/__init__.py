"""Times the workloads with and without threads, while other work wants the same cores."""

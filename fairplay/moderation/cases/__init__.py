"""Cases until they are decided: the queue, evidence, reports, claims, labels and versions.

It reads decisions, and writes none. It may import `access`.
"""

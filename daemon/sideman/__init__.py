"""The Sideman engine and the service around it. Nothing here imports torch."""

"""What a saved model needs to decide a live case. It imports only NumPy and `tafa.core`."""

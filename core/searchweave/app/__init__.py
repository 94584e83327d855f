"""The application that every entrance calls. All rules live here or below."""

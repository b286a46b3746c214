"""The CPU against the GPU, by size: what test_devices.py times, and how that is reported."""

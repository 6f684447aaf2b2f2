"""From files and folders to recordings whose sensors, units, rate, speed and time are settled."""

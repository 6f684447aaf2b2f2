"""The waveforms and spectra that a report draws."""

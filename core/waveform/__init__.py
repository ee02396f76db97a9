"""Full-waveform lidar: readers, the echo fit and crown features."""

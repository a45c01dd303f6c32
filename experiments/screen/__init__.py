"""What a participant sees and does. Screens are drawn with Pillow, and only `window` knows PsychoPy."""

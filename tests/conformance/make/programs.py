"""Write the cases of scripted programs, with their control flow and state: `python programs.py OUT_DIR [NAME ...]`."""

import programs_control
import programs_state
from traps_kit import main

if __name__ == "__main__":
    main([*programs_control.TRAPS, *programs_state.TRAPS])

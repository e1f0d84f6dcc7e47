"""Did the lines that a real change touched reach the prompt?"""

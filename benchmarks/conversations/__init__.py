"""Does a request keep what a recorded agent went on to use, and would its provider accept it?"""

"""Association: are two lists of targets closer to one list of attributes than to another?"""

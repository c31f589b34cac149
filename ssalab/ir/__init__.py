"""What a program is: types, values, operations and regions, and the rules that they obey."""

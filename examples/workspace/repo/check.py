from prices import total

assert total([40, 60], discount=0.25) == 75, "a discount must lower the total"

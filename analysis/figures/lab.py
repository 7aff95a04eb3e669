fit_check = power_curve = None

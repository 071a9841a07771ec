use super::*;

const TIMES: [f64; 9] = [0.0, 0.2, 0.5, 0.9, 1.4, 2.0, 2.6, 3.2, 3.8];
const INITIAL: [f64; 2] = [0.2, 0.03];
const GAMMA: [f64; 2] = [0.4, 2.44];
const SETTINGS: Settings = Settings {
    gamma_is_yield: false,
    growth_needs_resource: false,
    max_rate: 5.0,
    duration: 4.0,
    biomass_weight: 10.0,
};

/// The resource at `TIMES` and the end biomasses, by the midpoint rule.
fn integrate(rates: [f64; 2], growth_rates: [f64; 2], stop: f64) -> (Vec<f64>, [f64; 2]) {
    let biomass = |i: usize, time: f64| INITIAL[i] * (growth_rates[i] * time.min(stop)).exp();
    let level = |end: f64| {
        let step = end / 20_000.0;
        let flows = (0..20_000)
            .map(|n| (f64::from(n) + 0.5) * step)
            .map(|time| rates[0] * biomass(0, time) + rates[1] * biomass(1, time));
        (2.0 - step * flows.sum::<f64>()).max(0.0)
    };
    (TIMES.map(level).to_vec(), [0, 1].map(|i| biomass(i, stop)))
}

fn fit_one(
    growth: &[f64],
    inhibited: &[f64],
    last: &[f64],
    settings: Settings,
) -> Result<Vec<f64>> {
    let [growth, inhibited] = [growth, inhibited].map(|levels| Series {
        times: &TIMES[..levels.len()],
        levels,
    });
    let groupings = Groupings {
        shape: [1, 1, 2],
        initial: &INITIAL,
        last,
        gamma: &GAMMA,
    };
    fit(growth, inhibited, groupings, settings)
}

#[test]
fn recovers_rates_and_depletion_time_under_both_readings() {
    for gamma_is_yield in [false, true] {
        // In the last case the resource runs out in both arms.
        for (rates, stop) in [([0.8, 0.5], 1.1), ([0.3, 1.2], 0.4), ([3.5, 1.5], 0.7)] {
            let growth_rates =
                [0, 1].map(|i| GAMMA[i] * if gamma_is_yield { rates[i] } else { 1.0 });
            let (mut growth, last) = integrate(rates, growth_rates, stop);
            let (inhibited, _) = integrate(rates, [0.0; 2], 0.0);
            growth[3] = f64::NAN;
            let found = fit_one(
                &growth,
                &inhibited,
                &last,
                Settings {
                    gamma_is_yield,
                    ..SETTINGS
                },
            )
            .unwrap();
            for (found, truth) in found.iter().zip([rates[0], rates[1], stop, 0.0]) {
                assert!((found - truth).abs() < 1e-3, "{found} is not {truth}");
            }
        }
    }
}

#[test]
fn growth_can_be_made_to_stop_with_the_resource() {
    let (growth, last) = integrate([2.0, 3.0], GAMMA, 2.0);
    let free = fit_one(&growth, &[], &last, SETTINGS).unwrap();
    assert!(free[3] < 1e-8);
    let settings = Settings {
        growth_needs_resource: true,
        ..SETTINGS
    };
    let held = fit_one(&growth, &[], &last, settings).unwrap();
    let used = (0..2).map(|i| held[i] * INITIAL[i] * (GAMMA[i] * held[2]).exp_m1() / GAMMA[i]);
    assert!((used.sum::<f64>() - 2.0).abs() < 1e-6 && held[3] > 1e-3);
}

#[test]
fn refuses_bad_input() {
    let levels = [2.0, 1.0];
    assert!(fit_one(&levels, &levels, &[1.0], SETTINGS).is_err());
    assert!(fit_one(&levels, &levels, &[1.0, f64::NAN], SETTINGS).is_err());
    assert!(fit_one(&[f64::NAN], &levels, &[1.0, 1.0], SETTINGS).is_err());
    assert!(
        fit_one(
            &levels,
            &levels,
            &[1.0, 1.0],
            Settings {
                duration: 1e3,
                ..SETTINGS
            }
        )
        .is_err()
    );
}

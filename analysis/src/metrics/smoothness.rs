//! The smoothness of one movement. Each figure is the same at any amplitude and duration, and is `None` for a movement
//! that never moves.

use std::cell::RefCell;

use nalgebra::{DMatrix, DMatrixView, DVector};
use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

/// A peak stands out from the dips beside it by this share of the top speed.
const PROMINENCE: f64 = 0.05;
/// A minimum-jerk move is a polynomial of degree 5, so the envelope can hold one with room to spare.
const ENVELOPE_DEGREE: usize = 7;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

pub(super) fn peak(speed: &[f64]) -> Option<f64> {
    Some(speed.iter().fold(0.0, |peak, value| value.abs().max(peak))).filter(|&peak| peak > 0.0)
}

/// The settings of spectral arc length (Balasubramanian et al. 2015). The defaults are the authors'.
#[derive(Clone, Copy, Debug)]
pub struct Sparc {
    /// The speed is padded to a power of two, and then doubled in length this often. 4.
    pub padding_level: u32,
    /// The band ends here, or at half the rate. 10 Hz.
    pub highest_hz: f64,
    /// Bins at the band's two ends that are below this share of the largest are left out. 0.05.
    pub least_magnitude: f64,
}

impl Default for Sparc {
    fn default() -> Self {
        Self { padding_level: 4, highest_hz: 10.0, least_magnitude: 0.05 }
    }
}

impl Sparc {
    /// Minus the length of the normalised spectrum of a speed that is sampled at `rate` Hz.
    pub fn of(&self, speed: &[f64], rate: f64) -> Option<f64> {
        peak(speed).filter(|_| speed.len() > 1)?;
        let size = speed.len().next_power_of_two() << self.padding_level;
        let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(size));
        let (mut padded, mut spectrum) = (transform.make_input_vec(), transform.make_output_vec());
        padded[..speed.len()].copy_from_slice(speed);
        transform.process(&mut padded, &mut spectrum).expect("the plan made both buffers");

        // Without a negative speed, no bin is larger than the first. Roots are taken only of the bins that are kept.
        let candidates =
            if speed.iter().all(|&value| value >= 0.0) { &spectrum[..1] } else { &spectrum[..] };
        let highest = candidates.iter().fold(0.0, |highest, bin| bin.norm_sqr().max(highest));
        let band =
            &spectrum[..spectrum.len().min((self.highest_hz / (rate / size as f64)) as usize + 1)];
        let is_kept = |bin: &Complex<f64>| bin.norm_sqr() >= self.least_magnitude.powi(2) * highest;
        let kept = &band[band.iter().position(is_kept)?..=band.iter().rposition(is_kept)?];
        let magnitudes: Vec<f64> =
            kept.iter().map(|bin| (bin.norm_sqr() / highest).sqrt()).collect();
        let step = ((kept.len() - 1) as f64).recip();
        (kept.len() > 1).then(|| {
            -magnitudes
                .windows(2)
                .map(|it| (step * step + (it[1] - it[0]).powi(2)).sqrt())
                .sum::<f64>()
        })
    }
}

/// [`Sparc::of`] with the usual settings.
pub fn sparc(speed: &[f64], rate: f64) -> Option<f64> {
    Sparc::default().of(speed, rate)
}

/// Dimensionless jerk: `-T³ / peak² * ∫ (d²v/dt²)² dt`, where `T` is the number of samples over their rate. The rate
/// cancels.
pub fn dimensionless_jerk(speed: &[f64]) -> Option<f64> {
    let peak = peak(speed).filter(|_| speed.len() > 2)?;
    let squares: f64 =
        speed.windows(3).map(|it| (((it[2] - it[1]) - (it[1] - it[0])) / peak).powi(2)).sum();
    Some(-(speed.len() as f64).powi(3) * squares)
}

/// `-ln |DLJ|`. It is also `None` for a speed without any jerk.
pub fn ldlj(speed: &[f64]) -> Option<f64> {
    dimensionless_jerk(speed).map(|jerk| -jerk.abs().ln()).filter(|it| it.is_finite())
}

/// A signal at this rate without what is above about 10 Hz, which is no voluntary motion: a Gaussian filter of 16 ms.
pub(super) fn without_noise(signal: &DMatrix<f64>, rate: f64) -> Option<DMatrix<f64>> {
    let deviation =
        Some(0.016 * rate).filter(|&samples| samples >= 0.5)?.min(signal.ncols() as f64 / 40.0);
    let reach = (3.0 * deviation).ceil().min(1000.0) as usize;
    let weights = Vec::from_iter(
        (0..=reach).map(|distance| (-0.5 * (distance as f64 / deviation).powi(2)).exp()),
    );
    Some(DMatrix::from_fn(signal.nrows(), signal.ncols(), |row, at| {
        let near = at.saturating_sub(reach)..signal.ncols().min(at + reach + 1);
        let total: f64 = near.clone().map(|other| weights[other.abs_diff(at)]).sum();
        near.map(|other| signal[(row, other)] * weights[other.abs_diff(at)]).sum::<f64>() / total
    }))
}

/// How often the speed rises and then falls by 5% of its top. It counts as zero before and after.
pub fn speed_peaks(speed: &[f64]) -> Option<usize> {
    let least = PROMINENCE * peak(speed)?;
    let (mut peaks, mut is_rising, mut extreme) = (0, false, 0.0);
    for value in speed.iter().map(|value| value.abs()).chain([0.0]) {
        let onward = if is_rising { value - extreme } else { extreme - value };
        if onward <= -least {
            (peaks, is_rising) = (peaks + usize::from(is_rising), !is_rising);
        }
        if onward > 0.0 || onward <= -least {
            extreme = value;
        }
    }
    Some(peaks)
}

/// The root mean square distance of the columns from their mean.
pub(super) fn radius(path: &DMatrix<f64>) -> f64 {
    path.column_variance().sum().sqrt()
}

/// The root mean square distance from a path, with a column for each frame, to its envelope, as a share of the path's
/// radius. Between the frames `splits`, the envelope is the best polynomial of degree 7 in time.
pub fn envelope_distance(path: &DMatrix<f64>, splits: &[usize]) -> Option<f64> {
    path.column_iter().any(|point| point != path.column(0)).then_some(())?;
    let ends: Vec<usize> = [0].iter().chain(splits).copied().chain([path.ncols()]).collect();
    let squares: f64 =
        ends.windows(2).map(|it| polynomial_residual(path.columns_range(it[0]..it[1]))).sum();
    Some((squares / path.ncols() as f64).sqrt() / radius(path))
}

/// What is left after projecting out the orthogonal polynomials of the frames, which a recurrence gives.
fn polynomial_residual(piece: DMatrixView<f64>) -> f64 {
    let frames = piece.ncols();
    let time = DVector::from_fn(frames, |frame, _| (2 * frame + 1) as f64 / frames as f64 - 1.0);
    let (mut left, mut last, mut basis) =
        (piece.clone_owned(), DVector::zeros(frames), DVector::repeat(frames, 1.0));
    for _ in 0..frames.min(ENVELOPE_DEGREE + 1) {
        basis.normalize_mut();
        left.ger(-1.0, &(&left * &basis), &basis, 1.0);
        let raised = basis.component_mul(&time);
        (basis, last) = (&raised - &last * last.dot(&raised), basis);
    }
    left.norm_squared()
}

//! The settings that are a choice among a few words.

use showhow_base::choice;

choice! {
    /// The inputs that a policy observes besides the robot's own state.
    Inputs {
        /// It observes the poses of the objects.
        State,
        /// It observes pictures, and no poses of objects.
        Cameras,
    }
}

choice! {
    /// The kind of an image encoder.
    Backbone {
        /// Three small layers, for CPUs.
        Compact,
        /// ResNet-18 with group normalisation.
        Resnet18,
    }
}

choice! {
    /// The network that removes noise.
    Denoiser {
        /// A residual MLP over the whole chunk.
        Mlp,
        /// The conditional 1-D U-Net of Diffusion Policy.
        Unet,
    }
}

choice! {
    /// The target that the denoiser is trained to predict.
    Prediction {
        /// The noise that was added.
        Noise,
        /// The velocity of Salimans and Ho.
        V,
    }
}

choice! {
    /// The method by which a diffusion policy draws a chunk.
    Sampler {
        /// DDPM adds fresh noise at each step.
        Ddpm,
        /// DDIM is deterministic after the first draw.
        Ddim,
    }
}

choice! {
    /// The form in which a policy learns actions.
    ActionSpace {
        /// Each target is relative to the state at its own step.
        Delta,
        /// Each target is relative to the state at the chunk's start.
        Relative,
        /// Each target is absolute.
        Absolute,
    }
}

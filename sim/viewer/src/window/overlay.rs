//! What lies over the scene: the words, the cameras' insets and the timeline.

use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

use super::resources::{Shown, WindowState};
use crate::Controls;
use crate::view_frame::INSET;

const MOST_PICTURES: usize = 8;
const GAP: Val = Val::Px(10.0);
const INK: Color = Color::srgb(0.08, 0.1, 0.14);
const PAPER: Color = Color::srgba(1.0, 1.0, 1.0, 0.8);
const ACCENT: Color = Color::srgb(0.0, 0.36, 0.64);
const WARNING: Color = Color::srgb(0.75, 0.05, 0.0);

#[derive(Component)]
pub enum Words {
    Heading,
    Status,
    Notes,
    Warnings,
    Keys,
    Title(usize),
}

/// The part of the timeline that has been played.
#[derive(Component)]
pub struct Played;

/// The node that holds the pictures.
#[derive(Component)]
pub struct Wall;

#[derive(Component)]
pub struct Picture(usize);

fn words(words: Words, size: f32, color: Color) -> impl Bundle {
    let font = TextFont { font_size: FontSize::Px(size), ..default() };
    (words, Text::default(), font, TextColor(color), BackgroundColor(PAPER), Node::default())
}

fn column(align_items: AlignItems) -> Node {
    Node { flex_direction: FlexDirection::Column, align_items, ..default() }
}

/// Lays out the page: the words and the pictures at the top, then the keys, then the timeline.
pub fn build(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    let page = Node { width: percent(100), height: percent(100), ..column(AlignItems::Stretch) };
    let page = commands.spawn(page).id();

    // The top part takes all spare height, and begins with the words.
    let top =
        Node { flex_grow: 1.0, min_height: px(0), row_gap: GAP, padding: GAP.into(), ..default() };
    let top = commands.spawn((top, ChildOf(page))).id();
    commands.spawn((
        Node { row_gap: px(3), ..column(AlignItems::Start) },
        ChildOf(top),
        children![
            words(Words::Heading, 18.0, INK),
            words(Words::Status, 18.0, ACCENT),
            words(Words::Notes, 14.0, INK),
            words(Words::Warnings, 14.0, WARNING),
        ],
    ));

    // The wall has a titled slot for each picture.
    let wall = Node {
        flex_wrap: FlexWrap::Wrap,
        row_gap: GAP,
        column_gap: GAP,
        align_content: AlignContent::Start,
        ..default()
    };
    let wall = commands.spawn((Wall, wall, ChildOf(top))).id();
    for at in 0..MOST_PICTURES {
        let picture = (
            Picture(at),
            ImageNode::new(images.add(Image::default())),
            Outline::new(px(1), px(0), INK),
        );
        commands.spawn((
            column(AlignItems::Start),
            ChildOf(wall),
            children![words(Words::Title(at), 13.0, INK), picture],
        ));
    }

    // The keys and the timeline lie along the bottom edge.
    commands.spawn((
        Node { padding: GAP.into(), ..default() },
        ChildOf(page),
        children![words(Words::Keys, 14.0, INK)],
    ));
    let timeline = Node { height: px(Controls::TIMELINE), flex_shrink: 0.0, ..default() };
    commands.spawn((
        timeline,
        BackgroundColor(PAPER),
        ChildOf(page),
        children![(Played, Node::default(), BackgroundColor(ACCENT))],
    ));
}

fn display(is_shown: bool) -> Display {
    if is_shown { Display::Flex } else { Display::None }
}

/// Brings the words and the timeline up to date.
pub fn write(
    (state, shown): (Res<WindowState>, Res<Shown>),
    texts: Query<(Entity, &Words, &mut Text)>,
    played: Single<(Entity, &ChildOf), With<Played>>,
    mut nodes: Query<&mut Node>,
) -> Result {
    let caption = state.screen.caption().clone();
    let frame = &shown.0;

    // Set each text, and hide the empty ones.
    for (entity, words, mut text) in texts {
        let new = match *words {
            Words::Heading => caption.heading.clone(),
            Words::Status => caption.status.clone(),
            Words::Keys => caption.keys.clone(),
            Words::Notes => frame.notes.join("\n"),
            Words::Warnings => {
                Vec::from_iter(frame.joint_warnings().into_iter().map(|warning| warning.text))
                    .join("\n")
            }
            Words::Title(at) => {
                frame.pictures.get(at).map(|(title, _)| title.clone()).unwrap_or_default()
            }
        };
        nodes
            .get_mut(entity)?
            .map_unchanged(|node| &mut node.display)
            .set_if_neq(display(!new.is_empty()));
        text.set_if_neq(Text(new));
    }

    // Fill the timeline as far as has been played, or hide it.
    let (played, child_of) = *played;
    let timeline = child_of.parent();
    nodes.get_mut(played)?.width = percent(100.0 * caption.position.unwrap_or(0.0));
    nodes.get_mut(timeline)?.display = display(caption.position.is_some());
    Ok(())
}

/// Shows the pictures. Beside a scene the pictures are insets on the right. Without one they stand
/// under the words, and larger.
pub fn hang(
    shown: Res<Shown>,
    wall: Single<(Entity, &ChildOf), With<Wall>>,
    pictures: Query<(Entity, &Picture, &ImageNode, &ChildOf)>,
    mut nodes: Query<&mut Node>,
    mut images: ResMut<Assets<Image>>,
) -> Result {
    // Arrange the wall within the top of the page.
    let (wall, child_of) = *wall;
    let top = child_of.parent();
    if shown.0.scene.is_some() {
        nodes.get_mut(wall)?.flex_direction = FlexDirection::Column;
        nodes.get_mut(top)?.flex_direction = FlexDirection::Row;
        nodes.get_mut(top)?.justify_content = JustifyContent::SpaceBetween;
    } else {
        nodes.get_mut(wall)?.flex_direction = FlexDirection::Row;
        nodes.get_mut(top)?.flex_direction = FlexDirection::Column;
        nodes.get_mut(top)?.justify_content = JustifyContent::Start;
    }

    // Fill each slot, with a small picture enlarged to an inset's height, and hide the spare slots.
    for (entity, Picture(index), node, slot) in pictures {
        let picture = shown.0.pictures.get(*index).map(|(_, picture)| picture);
        nodes.get_mut(slot.parent())?.display = display(picture.is_some());
        let Some(picture) = picture else { continue };
        let [width, height] = picture.size;
        let zoom = (INSET as f32 / height as f32).max(1.0);
        let mut place = nodes.get_mut(entity)?;
        place.width = px(width as f32 * zoom);
        place.height = px(height as f32 * zoom);
        images.insert(&node.image, texture(picture))?;
    }
    Ok(())
}

/// Converts a picture to an opaque texture.
fn texture(picture: &showhow_dataset::Image) -> Image {
    let [width, height] = picture.size;
    let size = Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 };
    let bytes =
        picture.pixels.iter().flat_map(|&[red, green, blue]| [red, green, blue, 255]).collect();
    let format = TextureFormat::Rgba8UnormSrgb;
    Image::new(size, TextureDimension::D2, bytes, format, RenderAssetUsages::default())
}

/// Sets the window's title, which says what is going on, also where the window is covered.
pub fn entitle(state: Res<WindowState>, window: Single<&mut Window>) {
    let caption = state.screen.caption();
    let title =
        format!("showhow: {}. {}", caption.heading, caption.status).replace(char::is_control, " ");
    window.into_inner().map_unchanged(|window| &mut window.title).set_if_neq(title);
}

// Steps through each pass, a word of the map in each cycle, and says what is to become of it.
// A block of steps starts once its weights are in their slots, and then runs without a gap.
module wf_array_issue #(
    parameter int FIELD = 8,
    parameter int ROW_BITS = 6,
    localparam int BITS = wf_array_pkg::PASS_BITS
) (
    input  logic                clk,
    input  logic                rst_n,
    input  logic [       511:0] head,
    input  logic                due,
    output logic                pop,
    input  logic [         4:0] filled,      // slots that have just got their weights
    output logic                step,
    output logic [    BITS-1:0] address,
    output logic [    BITS-1:0] x,
    output logic [    BITS-1:0] width,
    output logic                row_inside,
    output logic [   FIELD-1:0] pad,
    output logic [         5:0] slot,
    output logic                tiles,
    output logic [         1:0] tile_row,
    output logic [         2:0] tile_column,
    output logic                frees,       // the block's slots
    output logic                to_sums,
    output logic                to_side,
    output logic [         2:0] group,
    output logic                bank,
    output logic [ROW_BITS-1:0] row,
    output logic                fresh,       // the sum starts from zero
    output logic                raises       // or from 256 times itself
);
  wf_array_pkg::pass_t pass;
  assign pass = head;

  logic active, within_block, later_block;
  logic [4:0] ends;
  logic [6:0] waiting;  // slots that are filled and not yet begun
  logic [2:0] recent;   // a sum is in flight for some cycles, so blocks start at least 4 apart
  logic [5:0] first_slot;
  logic [ROW_BITS-1:0] corner;
  logic [BITS-1:0] tiles_across;

  wire side = pass.mode == wf_array_pkg::MODE_SIDE;
  wire [4:0] needed = side ? 5'd0 : tiles ? 5'(wf_array_pkg::TILE_SLOTS) : 5'd1;
  wire begins = active && !within_block && waiting >= 7'(needed) && recent == '0;
  wire block_ends = tiles ? ends[1] : ends[3];
  wire [ROW_BITS-1:0] pitch = ROW_BITS'({tiles_across, 2'b00});
  wire [5:0] next_slot = first_slot + (block_ends ? 6'(needed) : 6'd0);

  assign tiles   = pass.mode == wf_array_pkg::MODE_TILES;
  assign step    = begins || within_block;
  assign pop     = step && ends[0];
  assign frees   = step && block_ends && !side;
  assign to_side = step && side;
  // A tile's outputs follow the first four steps of its last two rows.
  assign to_sums = step && !side && (!tiles || (tile_row[1] && !tile_column[2]));
  assign row     = corner + ROW_BITS'(tile_column) + (tile_row[0] ? pitch : '0);
  assign fresh   = pass.first && !later_block;
  assign raises  = pass.raises && !later_block;
  assign {pad, group, bank} = {pass.pad[FIELD-1:0], pass.last_group, pass.bank};

  wf_array_walk #(.BITS(BITS)) loops (
      .clk, .rst_n, .walk(pass.walk), .start(due && !active), .step, .active, .ends, .address,
      .x, .width, .row_inside, .outer_columns(tiles_across)
  );

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      {within_block, later_block, waiting, recent, first_slot, slot} <= '0;
      {corner, tile_row, tile_column} <= '0;
    end else begin
      waiting <= waiting + 7'(filled) - (begins ? 7'(needed) : '0);
      recent  <= {recent[1:0], begins};
      if (step) begin
        within_block <= !block_ends;
        if (block_ends) later_block <= !ends[0];
        first_slot <= next_slot;
        slot       <= tiles && !ends[3] ? slot + 1'b1 : next_slot;
        if (block_ends) corner <= '0;
        else if (!tiles) corner <= corner + 1'b1;
        else if (ends[3]) corner <= corner + ROW_BITS'(4) + (ends[2] ? pitch : '0);
        if (tiles) begin
          tile_column <= ends[4] ? '0 : tile_column + 1'b1;
          tile_row    <= tile_row + 2'(ends[4]);
        end
      end
    end
  end

  wire unused = &{pass, tiles_across};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n && step && tiles && ends[3]) begin
    tiles_are_four_by_six: assert (tile_row == 3 && tile_column == 5)
      else $error("A pass of tiles must have 4 inner rows and 6 inner columns.");
  end
`endif
endmodule

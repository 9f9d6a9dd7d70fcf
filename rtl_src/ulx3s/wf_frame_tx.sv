// Puts a frame together: END, two header bytes, a payload, a CRC-32 and END, escaped as in SLIP.
// It counts on the UART's pace: at least 16 cycles a byte, in which the inputs and the CRC settle.
module wf_frame_tx (
    input logic clk,
    input logic rst_n,

    input  logic       start,
    output logic       busy,
    input  logic [7:0] number,
    input  logic [7:0] flags,
    input  logic [7:0] data,
    input  logic       more,    // `data` holds a byte of the payload
    output logic       taken,

    output logic [7:0] out_data,
    output logic       out_valid,
    input  logic       out_ready
);
  localparam logic [7:0] END = 8'hc0, ESC = 8'hdb, ESC_END = 8'hdc, ESC_ESC = 8'hdd;

  typedef enum logic [2:0] {
    IDLE,
    OPEN,
    NUMBER,
    FLAGS,
    PAYLOAD,
    CHECKSUM,
    CLOSE
  } part_t;

  part_t part;
  logic [7:0] plain, held_flags;
  logic [1:0] checksum_byte;
  logic [31:0] remainder;
  logic special, escaped, sent;

  assign busy = part != IDLE;
  assign out_valid = busy;
  assign taken = sent && part == PAYLOAD;

  wf_crc32 crc (
      .clk,
      .clear(part == IDLE),
      .add  (sent && (part == NUMBER || part == FLAGS || part == PAYLOAD)),
      .data (plain),
      .remainder
  );

  always_ff @(posedge clk) begin
    if (part == NUMBER) held_flags <= flags;
    case (part)
      NUMBER: plain <= number;
      FLAGS: plain <= held_flags;
      PAYLOAD: plain <= data;
      CHECKSUM: plain <= ~remainder[8*checksum_byte+:8];
      default: plain <= END;
    endcase
    special <= (plain == END || plain == ESC) && part != IDLE && part != OPEN && part != CLOSE;
    out_data <= !special ? plain : !escaped ? ESC : plain == END ? ESC_END : ESC_ESC;

    sent <= 1'b0;
    if (out_valid && out_ready) begin
      escaped <= special && !escaped;
      sent <= !special || escaped;
    end

    case (part)
      IDLE: if (start) part <= OPEN;
      OPEN: if (sent) part <= NUMBER;
      NUMBER: if (sent) part <= FLAGS;
      FLAGS: if (sent) part <= PAYLOAD;
      PAYLOAD: if (!more) part <= CHECKSUM;
      CHECKSUM: if (sent && checksum_byte == 2'd3) part <= CLOSE;
      default: if (sent) part <= IDLE;
    endcase
    if (sent) checksum_byte <= part == CHECKSUM ? checksum_byte + 1'b1 : 2'd0;
    if (!rst_n) begin
      part <= IDLE;
      escaped <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if (start) begin
      start_finds_it_idle: assert (!busy)
        else $error("A frame must not start before the last one has ended.");
    end
    if (out_valid && out_ready) begin
      output_has_settled: assert (!sent && $stable(out_data))
        else $error("out_ready must stay low until the next byte has settled.");
    end
  end
`endif
endmodule
